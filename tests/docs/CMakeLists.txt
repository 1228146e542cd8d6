find_program(FULLRATE_PYTHON python3)
if(NOT FULLRATE_PYTHON)
  return()
endif()

set(arguments --compiler ${CMAKE_CXX_COMPILER})
foreach(component IN LISTS fullrate_optional_components)
  if(TARGET fullrate::${component})
    list(APPEND arguments --component ${component}
      "--system=$<JOIN:$<TARGET_PROPERTY:fullrate::${component},INTERFACE_INCLUDE_DIRECTORIES>,:>")
  endif()
endforeach()
if(FULLRATE_HAS_NVCC)
  list(APPEND arguments --nvcc ${CMAKE_CUDA_COMPILER})
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME docs-samples
  COMMAND ${FULLRATE_PYTHON} -B ${here}/samples.py ${arguments} ${PROJECT_SOURCE_DIR})
add_test(NAME docs-links COMMAND ${FULLRATE_PYTHON} -B ${here}/links.py ${PROJECT_SOURCE_DIR})
add_test(NAME docs-checkers COMMAND ${FULLRATE_PYTHON} -B ${here}/checkers.py)
set_tests_properties(docs-checkers PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
