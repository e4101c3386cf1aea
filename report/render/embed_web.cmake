# cmake -DWEB=folder -DOUTPUT=file.cpp -P embed_web.cmake: turns the page's source files into C++ strings.
file(READ "${WEB}/page.html" page)

file(GLOB sheets "${WEB}/*.css")
foreach(sheet IN LISTS sheets)
  file(READ "${sheet}" text)
  string(APPEND style "${text}")
endforeach()

# The modules become one, so their imports go and their top-level names must be unique. main.js runs last.
file(GLOB modules "${WEB}/*.js")
list(REMOVE_ITEM modules "${WEB}/main.js")
foreach(module IN LISTS modules ITEMS "${WEB}/main.js")
  file(READ "${module}" text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
  string(APPEND script "${text}")
endforeach()

set(source "#include \"report/render/web_assets.h\"\nusing namespace std::string_view_literals;\n")
foreach(part page style script)
  string(APPEND source "const std::string_view dramlens::report::web_${part} = R\"embedded(${${part}})embedded\"sv;\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}")
