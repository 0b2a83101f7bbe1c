# Each NAME.c is a libFuzzer target. Without -Dfuzzers it is built to replay seeds/NAME/ instead.
fuzzing = get_option('fuzzers')
foreach source : run_command(find_files, 'tests/fuzz/*.c', '!tests/fuzz/replay.c',
    check: true).stdout().split()
  executable('fuzz-' + fs.stem(source), source, fuzzing ? [] : 'replay.c',
    c_args: ['-Wno-missing-prototypes'],
    link_args: fuzzing ? ['-fsanitize=fuzzer'] : [],
    dependencies: [core_static_dep, io_static_dep,
      fs.stem(source) == 'options' ? cli_dep : []],
    override_options: ['optimization=1'],
  )
endforeach
