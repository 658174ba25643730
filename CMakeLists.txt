cmake_minimum_required(VERSION 3.18)
project(marlow LANGUAGES C)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

set(KERNELS ${CMAKE_CURRENT_SOURCE_DIR}/cython_ext/marlow_kernels)

option(MARLOW_SANITIZE "Check bounds, memory use and undefined behaviour; see `make sanitize`" OFF)
set(CHECKED False)
if(MARLOW_SANITIZE)
  set(CHECKED True)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  set(CMAKE_C_FLAGS_RELEASE "-Og -g1")
endif()
set(DIRECTIVES boundscheck=${CHECKED},initializedcheck=${CHECKED},wraparound=False,cdivision=True)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${KERNELS}/*.pyx)
file(GLOB declarations CONFIGURE_DEPENDS ${KERNELS}/*.pxd)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  get_filename_component(folder ${source} DIRECTORY)
  file(RELATIVE_PATH package ${KERNELS}/.. ${folder})
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND Python::Interpreter -m cython -3 -X ${DIRECTIVES} -I ${KERNELS}/.. ${source} -o ${name}.c
    DEPENDS ${source} ${declarations}
    VERBATIM)
  python_add_library(${name} MODULE ${name}.c WITH_SOABI)
  install(TARGETS ${name} DESTINATION ${package})
endforeach()

# The folding kernel is one source, compiled for each instruction set. The CPU picks one at import.
# Other kernels use cloning.pxd, but a clone shares its source text, and this kernel's vector width
# and intrinsics must differ: no compiler makes saturating sums out of a plain loop.
function(add_folding_kernel name)
  add_library(fold_${name} OBJECT ${KERNELS}/rna/zuker_lanes.c)
  set_target_properties(fold_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(fold_${name} PRIVATE FOLD=fold_${name})
  target_compile_options(fold_${name} PRIVATE ${ARGN})
  target_link_libraries(zuker PRIVATE fold_${name})
endfunction()

target_include_directories(convolving PRIVATE ${KERNELS}/genes)
target_include_directories(profiles PRIVATE ${KERNELS}/rna)
target_include_directories(zuker PRIVATE ${KERNELS}/rna)
add_folding_kernel(baseline)
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" TARGETS_X86_64)
if(TARGETS_X86_64)
  add_folding_kernel(avx2 -mavx2)
  add_folding_kernel(avx512 -mavx512bw)
  target_compile_definitions(zuker PRIVATE WIDE_KERNELS)
endif()
