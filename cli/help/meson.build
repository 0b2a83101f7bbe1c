# The program writes its own man page and completion, without the builder's plugins.
foreach form, place : {
  'man': ['pixtally.1', get_option('mandir') / 'man1'],
  'bash': ['pixtally', get_option('datadir') / 'bash-completion' / 'completions'],
}
  custom_target(form,
    output: place[0],
    command: [pixtally, 'help', '--as', form],
    env: {'PIXTALLY_PLUGIN_PATH': ''},
    capture: true,
    install: true,
    install_dir: place[1],
  )
endforeach
