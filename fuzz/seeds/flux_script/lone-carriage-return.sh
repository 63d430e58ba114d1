#!/bin/sh
# flux: -N2 # ab
# flux: # cd
hostname
