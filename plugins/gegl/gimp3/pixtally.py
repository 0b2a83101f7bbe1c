#!/usr/bin/python3
"""The GIMP 3 plug-in: what takes more than one filter on one layer."""

import sys

from pixtally_gimp.plug_in import main

main(sys.argv)
