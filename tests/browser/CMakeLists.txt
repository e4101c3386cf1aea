add_executable(synthetic_pages synthetic_pages.cpp)
set_target_properties(synthetic_pages PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(synthetic_pages PRIVATE dramlens_report)
target_compile_options(synthetic_pages PRIVATE -O0)

add_library(other_host MODULE other_host.cpp)
set_target_properties(other_host PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(other_host PRIVATE dramlens_common)
# fake_gpu.test.js runs a job on the fake GPU.
if(DRAMLENS_CUDA AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13.0)
  add_dependencies(other_host inject_cases)
endif()
