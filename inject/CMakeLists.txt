file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(dramlens_inject SHARED ${sources})
dramlens_group_by_folder(dramlens_inject ${sources})
target_link_libraries(dramlens_inject PRIVATE dramlens_collectors)
# Only the entry points are visible, and the C++ runtime is our own: the program may bring any other version.
# Callbacks arrive until the very end, so the library is never unloaded.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(dramlens_inject PRIVATE
  -static-libstdc++ -static-libgcc "LINKER:--version-script=${exports}" LINKER:-z,nodelete LINKER:-z,defs)
set_target_properties(dramlens_inject PROPERTIES OUTPUT_NAME dramlens LINK_DEPENDS "${exports}")
dramlens_measure_coverage(dramlens_inject)
