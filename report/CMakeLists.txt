file(GLOB web_files CONFIGURE_DEPENDS render/web/*.html render/web/*.css render/web/*.js)
add_custom_command(
  OUTPUT web_assets.cpp
  COMMAND "${CMAKE_COMMAND}" "-DWEB=${CMAKE_CURRENT_SOURCE_DIR}/render/web" -DOUTPUT=web_assets.cpp
          -P "${CMAKE_CURRENT_SOURCE_DIR}/render/embed_web.cmake"
  DEPENDS ${web_files} render/embed_web.cmake
  COMMENT "Embedding the HTML report's page, style and script"
  VERBATIM)

dramlens_library(dramlens_report LINK dramlens_config nlohmann_json::nlohmann_json ZLIB::ZLIB dramlens_libdw)
target_sources(dramlens_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/web_assets.cpp")
target_include_directories(dramlens_report SYSTEM PRIVATE "${TOMLPLUSPLUS_INCLUDE_DIR}")
