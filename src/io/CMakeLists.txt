# libpixact_io: image files. It stands apart so that libpixact needs no codec library.
find_package(JPEG REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_package(TIFF 4.5 REQUIRED)  # The first with error handlers for each file.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(pixact_io SHARED ${sources})
add_library(pixact::io ALIAS pixact_io)
set_target_properties(pixact_io PROPERTIES
  EXPORT_NAME io VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(pixact_io PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(pixact_io
  PUBLIC pixact
  PRIVATE JPEG::JPEG PNG::PNG TIFF::TIFF)
