# What is installed beside the programs.
install(DIRECTORY examples DESTINATION share/pinnion)
install(FILES LICENSE DESTINATION share/pinnion)

function(install_completion shell path)
  install(CODE "
    set(path \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/share/${path}\")
    cmake_path(GET path PARENT_PATH folder)
    file(MAKE_DIRECTORY \"\${folder}\")
    execute_process(COMMAND \"$<TARGET_FILE:pinnion>\" completion ${shell}
                    OUTPUT_FILE \"\${path}\" COMMAND_ERROR_IS_FATAL ANY)")
endfunction()

install_completion(bash bash-completion/completions/pinnion)
install_completion(zsh zsh/site-functions/_pinnion)
install_completion(fish fish/vendor_completions.d/pinnion.fish)
