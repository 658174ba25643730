cmake_minimum_required(VERSION 3.18)
project(marlow LANGUAGES C)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

set(KERNELS ${CMAKE_CURRENT_SOURCE_DIR}/cython_ext/marlow_kernels)
set(DIRECTIVES boundscheck=False,wraparound=False,cdivision=True,initializedcheck=False)

file(GLOB sources CONFIGURE_DEPENDS ${KERNELS}/*.pyx)
file(GLOB declarations CONFIGURE_DEPENDS ${KERNELS}/*.pxd)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND Python::Interpreter -m cython -3 -X ${DIRECTIVES} ${source} -o ${name}.c
    DEPENDS ${source} ${declarations}
    VERBATIM)
  python_add_library(${name} MODULE ${name}.c WITH_SOABI)
  install(TARGETS ${name} DESTINATION marlow_kernels)
endforeach()
