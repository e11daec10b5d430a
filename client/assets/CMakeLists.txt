# Plotly's script and licence come from its Python package.
list(TRANSFORM CMAKE_SYSTEM_PREFIX_PATH APPEND /lib/python3*/site-packages OUTPUT_VARIABLE patterns)
file(GLOB site_packages $ENV{PREFIX}/lib/python3*/site-packages $ENV{CONDA_PREFIX}/lib/python3*/site-packages ${patterns})
find_path(PLOTLY_SITE_PACKAGES plotly/package_data/plotly.min.js HINTS ${site_packages} NO_CMAKE_FIND_ROOT_PATH REQUIRED)
file(GLOB plotly_licence ${PLOTLY_SITE_PACKAGES}/plotly-*.dist-info/licenses/LICENSE.txt)

macro(embed name path)
  list(LENGTH paths count)
  string(APPEND embedded "EMBED(pinnion_asset_${count}, \"${path}\")\n")
  string(APPEND listed "      {\"${name}\", {pinnion_asset_${count}, pinnion_asset_${count}_end}},\n")
  list(APPEND paths ${path})
endmacro()

embed(plotly.min.js ${PLOTLY_SITE_PACKAGES}/plotly/package_data/plotly.min.js)
embed(plotly.LICENSE ${plotly_licence})
embed(job.schema.json ${PROJECT_BINARY_DIR}/client/schema/job.schema.json)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/client/report/page/*.*)
foreach(path IN LISTS pages)
  cmake_path(GET path FILENAME name)
  embed(${name} ${path})
endforeach()
file(GLOB_RECURSE examples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/examples/*.yaml ${PROJECT_SOURCE_DIR}/examples/*.csv)
foreach(name IN LISTS examples)
  embed(${name} ${PROJECT_SOURCE_DIR}/${name})
endforeach()

configure_file(assets.cc.in assets.cc @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/assets.cc PROPERTIES OBJECT_DEPENDS "${paths}")
add_library(pinnion_assets STATIC ${CMAKE_CURRENT_BINARY_DIR}/assets.cc)
target_include_directories(pinnion_assets PUBLIC ${PROJECT_SOURCE_DIR})
# ccache does not see what the assembler reads.
set_target_properties(pinnion_assets PROPERTIES CXX_COMPILER_LAUNCHER "")
add_dependencies(pinnion_assets job_schema)
