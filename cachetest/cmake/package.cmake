# What lets another project find an installed copy: a CMake package and pkg-config files.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cachetest)
install(EXPORT cachetest NAMESPACE cachetest:: FILE cachetest-targets.cmake
        DESTINATION ${package_dir})
write_basic_package_version_file(cachetest-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/cachetest-config.cmake
              ${PROJECT_BINARY_DIR}/cachetest-config-version.cmake
        DESTINATION ${package_dir})
