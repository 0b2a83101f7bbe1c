project('pixtally', 'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>= 0.64',
  default_options: ['c_std=c11', 'warning_level=2', 'optimization=3', 'debug=false'],
)

fs = import('fs')
cc = meson.get_compiler('c')
python_installation = import('python').find_installation(pure: false)
python = find_program(python_installation.full_path())

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DPT_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    # The same bits everywhere: no fused multiply-add. The next two change no value.
    '-ffp-contract=off',
    '-fno-math-errno',
    '-fno-trapping-math',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wvla',
  ),
  language: 'c',
)

# Sources are found by pattern, so that adding a filter is adding a folder.
find_files = [python, files('tools/generate/find_files.py'), meson.project_source_root()]

public_includes = include_directories('common/include')
includes = [public_includes, include_directories('common', 'kernels', 'plugins')]

math_dep = cc.find_library('m', required: false)
glib_dep = dependency('gmodule-no-export-2.0', version: '>= 2.64', include_type: 'system')
jansson_dep = dependency('jansson', version: '>= 2.13')
threads_dep = dependency('threads')

subdir('kernels')
subdir('common')
subdir('common/jobs/compare')
subdir('common/io')
subdir('bindings/python')
if get_option('wheel')
  subdir_done()
endif
subdir('cli')
subdir('plugins/gegl')
if get_option('tests') and not meson.is_subproject()
  subdir('tests')
endif

pixtally_dep = io_dep
meson.override_dependency('pixtally', pixtally_dep)

import('pkgconfig').generate(
  name: 'pixtally',
  description: 'Image filters with the same bits on every device',
  # Outside the system's folders, programs must be told where the libraries are.
  libraries: ['-L${libdir}', '-lpixtally-io', '-lpixtally']
    + (get_option('prefix') == '/usr' ? [] : ['-Wl,-rpath,${libdir}']),
)
