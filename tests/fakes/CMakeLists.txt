# A fake driver, CUPTI and Compute Sanitizer, and the cubins of the kernels that they can run. See docs/fake-gpu.md.
if(NOT DRAMLENS_CUDA OR CUDAToolkit_VERSION VERSION_LESS 13.0)
  return()
endif()
find_path(LIBELF_INCLUDE_DIR libelf.h REQUIRED)
find_library(FAKES_LIBELF elf REQUIRED)

# One line for each function in CUPTI's table of the driver's.
set(callback_ids "${CUPTI_INCLUDE_DIR}/cupti_driver_cbid.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${callback_ids}")
file(STRINGS "${callback_ids}" functions REGEX "CUPTI_DRIVER_TRACE_CBID_cu")
list(TRANSFORM functions REPLACE ".*_CBID_([A-Za-z0-9_]+) *= *([0-9]+).*" "DRIVER_FUNCTION(\\1, \\2)")
list(JOIN functions "\n" functions)
file(CONFIGURE OUTPUT driver_functions.inc CONTENT "${functions}\n")

function(fake_library target name suffix)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${target} SHARED ${sources})
  target_link_libraries(${target} PRIVATE dramlens_common PUBLIC dramlens_cuda_headers)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_definitions(${target} PRIVATE CUDA_ENABLE_DEPRECATED)
  dramlens_group_by_folder(${target} ${sources})
  # Optimised in every build, since each sector of each replay passes through here.
  target_compile_options(${target} PRIVATE -O1 -fno-semantic-interposition)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX ${suffix}
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" CXX_VISIBILITY_PRESET default BUILD_RPATH_USE_ORIGIN ON)
endfunction()

fake_library(fake_driver cuda .so.1 machine/*.cpp driver/*.cpp kernels/*.cpp)
target_include_directories(fake_driver SYSTEM PRIVATE "${LIBELF_INCLUDE_DIR}")
target_link_libraries(fake_driver PRIVATE "${FAKES_LIBELF}" ${CMAKE_DL_LIBS})
set_source_files_properties(driver/unmodelled.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
fake_library(fake_cupti cupti .so.13 cupti/*.cpp)
target_link_libraries(fake_cupti PRIVATE fake_driver)
if(SANITIZER_INCLUDE_DIR)
  fake_library(fake_sanitizer sanitizer-public .so sanitizer/*.cpp)
  target_link_libraries(fake_sanitizer PRIVATE fake_driver dramlens_sanitizer_headers)
endif()

if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
endif()
set(options_of_parent -rdc=true -dlink -lcudadevrt -L "${CUDAToolkit_LIBRARY_DIR}")
set(options_of_lines -lineinfo)
foreach(name IN ITEMS plain variables managed heap parent lines)
  add_custom_command(OUTPUT ${name}.cubin
    COMMAND "${CMAKE_CUDA_COMPILER}" ${host_compiler} -cubin -arch=sm_90 ${options_of_${name}}
            -I "${PROJECT_SOURCE_DIR}" -o ${name}.cubin "${CMAKE_CURRENT_SOURCE_DIR}/kernels/${name}.cu"
    DEPENDS kernels/${name}.cu kernels/grid_loop.h VERBATIM)
  list(APPEND cubins ${name}.cubin)
endforeach()
add_custom_target(fake_cubins ALL DEPENDS ${cubins})
