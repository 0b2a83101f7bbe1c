# The build folder gets a whole package too: add its bindings/python to PYTHONPATH.
for_wheel = get_option('wheel')
package_dir = python_installation.get_install_dir() / 'pixtally'
package_files = run_command(find_files,
  'bindings/python/pixtally/*.py', 'bindings/python/pixtally/*.pyi',
  check: true,
).stdout().split() + ['py.typed']
package_copies = []
foreach name : package_files
  package_copies += fs.copyfile(name)
endforeach

libraries_dep = io_dep
if for_wheel
  python_installation.install_sources(package_files, subdir: 'pixtally')
  # A wheel cannot hold links, so its libraries are files named by their sonames. Plugins then use
  # these, and load no second copy.
  in_package = {
    'name_suffix': 'so.' + meson.project_version().split('.')[0],
    'link_args': library_link_args,
    'install': true,
    'install_dir': package_dir,
    'build_rpath': '$ORIGIN',
    'install_rpath': '$ORIGIN',
  }
  wheel_core = shared_library('pixtally',
    link_whole: core_lib, dependencies: core_deps, kwargs: in_package,
  )
  wheel_io = shared_library('pixtally-io',
    link_whole: io_lib, link_with: wheel_core, dependencies: io_deps, kwargs: in_package,
  )
  libraries_dep = declare_dependency(
    link_with: [wheel_io, wheel_core], include_directories: public_includes,
  )
endif

extension = python_installation.extension_module('_core', extension_sources,
  dependencies: [libraries_dep, python_dep],
  install: for_wheel,
  install_rpath: '$ORIGIN',
  subdir: 'pixtally',
)

custom_target('python_stubs',
  output: '_filters.pyi',
  command: [python, '-B', files('../../../tools/generate/python_stubs.py'), '@OUTPUT@'],
  env: {'PIXTALLY_PLUGIN_PATH': ''},
  # Through these, a changed descriptor writes the stubs again.
  input: [extension, core_lib, package_copies],
  build_by_default: true,
  install: for_wheel,
  install_dir: package_dir,
)
