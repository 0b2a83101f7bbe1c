harness = executable('pixtally-check',
  run_command(find_files, 'tests/harness/*.c', 'tests/parity/*.c', check: true).stdout().split(),
  include_directories: include_directories('harness'),
  dependencies: [core_static_dep, io_static_dep],
  # The oracles are naive on purpose, and gain nothing from a long build.
  override_options: ['optimization=1'],
)

# Each tests/programs/NAME.c is a helper that a Python test runs. It uses public interfaces only.
foreach source : run_command(find_files, 'tests/programs/*.c', check: true).stdout().split()
  executable(fs.stem(source), source,
    dependencies: [io_dep, math_dep, threads_dep],
  )
endforeach

subdir('devices')
subdir('gegl')
subdir('fuzz')

test('checks', harness, timeout: 600)
test('checks on OpenCL', harness, args: ['--device', 'opencl'], timeout: 1800)
