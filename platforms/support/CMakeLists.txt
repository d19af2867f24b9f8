find_library(HEDDLE_YAML_CPP_LIBRARY yaml-cpp REQUIRED)
find_library(HEDDLE_CSV_LIBRARY csv REQUIRED)
find_package(Boost CONFIG REQUIRED)
heddle_layer(support USES base
    LIBRARIES ${HEDDLE_YAML_CPP_LIBRARY} ${HEDDLE_CSV_LIBRARY} Boost::headers ${CMAKE_DL_LIBS})
set_source_files_properties(files.cpp PROPERTIES COMPILE_DEFINITIONS HEDDLE_VERSION="${PROJECT_VERSION}")
