set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(synthetic_process programs/synthetic_process.cpp)
target_link_libraries(synthetic_process PRIVATE dramlens_report)

add_executable(synthetic_profile programs/synthetic_profile.cpp)
target_link_libraries(synthetic_profile PRIVATE dramlens_profile nlohmann_json::nlohmann_json)
