# nvcc makes the cubins that these tests read.
if(NOT DRAMLENS_CUDA)
  return()
endif()
dramlens_unit_tests(code_tests dramlens_record)
target_compile_definitions(code_tests PRIVATE DRAMLENS_CUBINS="${CMAKE_CURRENT_BINARY_DIR}")

if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
endif()
function(test_cubin name)
  add_custom_command(OUTPUT ${name}.cubin
    COMMAND "${CMAKE_CUDA_COMPILER}" ${host_compiler} -cubin ${ARGN} -o ${name}.cubin
            "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu"
    DEPENDS kernels.cu VERBATIM)
  target_sources(code_tests PRIVATE ${name}.cubin)
endfunction()

test_cubin(turing -arch=sm_75)
test_cubin(debug -arch=sm_90 -G)
test_cubin(relocatable -arch=sm_90 -rdc=true)
# Blackwell's cubins follow a newer ELF convention.
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  test_cubin(newest -arch=sm_120)
else()
  test_cubin(newest -arch=sm_90)
endif()
