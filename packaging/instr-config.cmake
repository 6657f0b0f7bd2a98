# find_package(instr) gives:
#
#   instr_instrument(TARGET [SHARED_RUNTIME] [KEY=VALUE...])
#   instr::runtime, instr::shared_runtime    the source API, without the plugin
#   instr::instr                             the command
#   instr_PLUGIN                             the plugin's path

get_filename_component(_instr_home "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_instr_home "${_instr_home}/../../instr" ABSOLUTE)
set(instr_PLUGIN "${_instr_home}/instr.so")
set_property(GLOBAL PROPERTY instr_PLUGIN "${instr_PLUGIN}")

if(NOT TARGET instr::runtime)
  get_filename_component(_instr_shared "${_instr_home}/libinstr.so" REALPATH)
  add_library(instr::runtime STATIC IMPORTED GLOBAL)
  add_library(instr::shared_runtime SHARED IMPORTED GLOBAL)
  add_executable(instr::instr IMPORTED GLOBAL)
  set_target_properties(instr::runtime PROPERTIES IMPORTED_LOCATION "${_instr_home}/libinstr.a")
  set_target_properties(instr::shared_runtime PROPERTIES IMPORTED_LOCATION "${_instr_shared}")
  set_target_properties(instr::instr PROPERTIES IMPORTED_LOCATION "${_instr_home}/instr")
  set_target_properties(instr::runtime instr::shared_runtime PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_instr_home}/runtime/include")
endif()
unset(_instr_home)
unset(_instr_shared)

function(instr_instrument target)
  cmake_parse_arguments(PARSE_ARGV 1 given SHARED_RUNTIME "" "")
  get_property(plugin GLOBAL PROPERTY instr_PLUGIN)
  set(options "-fplugin=${plugin}")
  foreach(argument IN LISTS given_UNPARSED_ARGUMENTS)
    string(REGEX REPLACE "^-fplugin-arg-instr-" "" argument "${argument}")
    if(argument MATCHES "^config=(.+)")
      get_filename_component(file "${CMAKE_MATCH_1}" ABSOLUTE)
      set(argument "config=${file}")
    endif()
    list(APPEND options "-fplugin-arg-instr-${argument}")
  endforeach()
  foreach(option IN LISTS options)
    string(REPLACE ">" "$<ANGLE-R>" option "${option}")
    set_property(TARGET ${target} APPEND PROPERTY
      COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:${option}>")
  endforeach()

  set(runtime instr::runtime)
  if(given_SHARED_RUNTIME)
    set(runtime instr::shared_runtime)
  endif()
  # As properties, since a target may use only one of target_link_libraries' two forms.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${runtime})
  set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS "-fplugin=${plugin}")
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    set_property(TARGET ${target} APPEND PROPERTY
      INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:${runtime}>")
  endif()
endfunction()
