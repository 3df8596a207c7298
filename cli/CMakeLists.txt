find_package(CLI11 REQUIRED)

# CLI11 compiled once, which spares each file that uses it some 15 seconds of building.
find_path(CLI11_PARTS App_inl.hpp PATH_SUFFIXES CLI/impl REQUIRED)
file(GLOB parts ${CLI11_PARTS}/*.hpp)
list(TRANSFORM parts REPLACE ".*/(CLI/impl/.*)" "#include <\\1>\n")
string(JOIN "" parts ${parts})
file(CONFIGURE OUTPUT cli11.cpp CONTENT "${parts}")
add_library(cli11 STATIC ${CMAKE_CURRENT_BINARY_DIR}/cli11.cpp)
target_compile_definitions(cli11 PUBLIC CLI11_COMPILE)
target_link_libraries(cli11 PUBLIC CLI11::CLI11)

# The operations' examples, which the stress tests share.
add_library(pixact_examples STATIC arguments.cpp examples.cpp)
target_include_directories(pixact_examples PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
target_link_libraries(pixact_examples PUBLIC pixact cli11)

file(GLOB sources CONFIGURE_DEPENDS *.cpp viewer/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(arguments|examples)\\.cpp$")
add_executable(pixact_cli ${sources})
set_target_properties(pixact_cli PROPERTIES OUTPUT_NAME pixact BUILD_WITH_INSTALL_RPATH ON)
set_property(TARGET pixact_cli APPEND PROPERTY INSTALL_RPATH $ORIGIN/../lib)
target_include_directories(pixact_cli PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
target_link_libraries(pixact_cli PRIVATE pixact::io pixact_examples)
foreach(target cli11 pixact_examples pixact_cli)
  target_compile_options(${target} PRIVATE -O1)  # Builds faster, and touches no pixels.
endforeach()

find_package(indicators REQUIRED)
target_link_libraries(pixact_cli PRIVATE indicators::indicators)

# The viewer. cpp-httplib's own CMake target would load OpenSSL at the start of every command.
find_path(HTTPLIB_INCLUDE httplib.h REQUIRED)
target_include_directories(pixact_cli SYSTEM PRIVATE ${HTTPLIB_INCLUDE})
find_package(nlohmann_json 3.11 REQUIRED)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)
target_link_libraries(pixact_cli PRIVATE nlohmann_json::nlohmann_json PNG::PNG Threads::Threads)
pixact_embed(pixact_cli page viewer/page.html viewer/page.css viewer/page.js)

install(TARGETS pixact_cli)
