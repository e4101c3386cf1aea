# Language level, warnings and the layout of the build folder.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 lengthens the build, and the time that counts is spent in the driver.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE_PROGRAM}")
endif()

if(DRAMLENS_SANITIZE STREQUAL address)
  set(instrumentation -fsanitize=address,undefined -fno-sanitize-recover=all)
  set(coverage --coverage -fprofile-update=atomic)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # As with GCC: a macro that tells of it, and a runtime that a Python can preload.
    add_compile_definitions(__SANITIZE_ADDRESS__)
    # NVTX calls through tables whose handles are opaque pointers of its own types.
    list(APPEND instrumentation -fno-sanitize=function)
    execute_process(COMMAND "${CMAKE_CXX_COMPILER}" --print-runtime-dir OUTPUT_VARIABLE runtime
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    add_link_options(-shared-libsan "LINKER:-rpath,${runtime}")
  else()
    # Checks as calls, not inline, compile much faster.
    list(APPEND instrumentation --param=asan-instrumentation-with-call-threshold=0)
  endif()
elseif(DRAMLENS_SANITIZE STREQUAL thread)
  set(instrumentation -fsanitize=thread)
elseif(DRAMLENS_SANITIZE)
  message(FATAL_ERROR "DRAMLENS_SANITIZE is ${DRAMLENS_SANITIZE}; it can be address or thread")
endif()
if(DRAMLENS_SANITIZE)
  # Without the optimiser, gcov's lines are exact and the build is quick.
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1")
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${instrumentation}>")
  add_link_options(${instrumentation} ${coverage})
  find_program(GOLD_PROGRAM ld.gold)
  if(GOLD_PROGRAM)
    add_link_options(-fuse-ld=gold)
  endif()
endif()

# The build folder has the shape of an install, so the command finds its library the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}")

add_library(dramlens_common INTERFACE)
target_include_directories(dramlens_common INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(dramlens_common INTERFACE DRAMLENS_VERSION="${PROJECT_VERSION}")
target_compile_options(dramlens_common INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections>
  $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${DRAMLENS_WERROR}>>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees overlapping copies in ordinary std::string calls.
  target_compile_options(dramlens_common INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()
target_link_options(dramlens_common INTERFACE -Wl,--gc-sections)
target_link_libraries(dramlens_common INTERFACE dramlens_fmt Threads::Threads)

# With CMAKE_UNITY_BUILD, which CI uses, each folder's sources are compiled as one file.
function(dramlens_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# dramlens_library(NAME [WITHOUT REGEX] [LINK ...]): a static library of the .cpp files in and below the current folder.
function(dramlens_library name)
  cmake_parse_arguments(ARG "" "WITHOUT" "LINK" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(ARG_WITHOUT)
    list(FILTER sources EXCLUDE REGEX "${ARG_WITHOUT}")
  endif()
  add_library(${name} STATIC ${sources})
  dramlens_group_by_folder(${name} ${sources})
  target_link_libraries(${name} PUBLIC dramlens_common ${ARG_LINK})
endfunction()

# dramlens_subdirectories(): adds every folder below the current one that has a CMakeLists.txt.
function(dramlens_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

# dramlens_measure_coverage(TARGET): in the build with AddressSanitizer, gcov counts its lines.
function(dramlens_measure_coverage target)
  target_compile_options(${target} PRIVATE ${coverage})
endfunction()
