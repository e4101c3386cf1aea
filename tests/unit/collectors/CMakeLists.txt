# These use the real CUPTI, which loads its parts with RTLD_DEEPBIND. The sanitizers refuse that.
if(DRAMLENS_CUDA AND NOT DRAMLENS_SANITIZE)
  dramlens_unit_tests(collector_tests dramlens_collectors)
  target_compile_definitions(collector_tests PRIVATE DRAMLENS_CUPTI_INCLUDE="${CUPTI_INCLUDE_DIR}")
endif()
