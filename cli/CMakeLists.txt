file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(dramlens ${sources})
dramlens_group_by_folder(dramlens ${sources})
target_link_libraries(dramlens PRIVATE dramlens_doctor CLI11::CLI11)
