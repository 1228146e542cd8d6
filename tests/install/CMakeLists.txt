# The folders here are projects of their own, which .ci/consumers and .ci/toolchains build.
if(FULLRATE_INSTALL AND TARGET fullrate)
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed-commands
    ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${PROJECT_VERSION})
endif()
