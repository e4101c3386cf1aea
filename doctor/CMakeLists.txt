dramlens_library(dramlens_doctor LINK dramlens_report dramlens_collectors)
target_compile_definitions(dramlens_doctor PUBLIC DRAMLENS_HAS_CUDA=$<BOOL:${DRAMLENS_CUDA}>)
