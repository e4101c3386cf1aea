add_custom_target(unit_tests)
add_custom_target(threaded_unit_tests)

# dramlens_unit_tests(NAME LIBRARY...): one test program from the .cpp files in the current folder.
function(dramlens_unit_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  dramlens_group_by_folder(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/unit")
  target_link_libraries(${name} PRIVATE ${ARGN} dramlens_common GTest::gtest_main GTest::gmock)
  target_compile_definitions(${name} PRIVATE DRAMLENS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Tests need no optimiser, and build several times faster without it.
  target_compile_options(${name} PRIVATE -O0 -fno-sanitize=undefined)
  add_test(NAME ${name} COMMAND ${name})
  add_dependencies(unit_tests ${name})
endfunction()

dramlens_subdirectories()
