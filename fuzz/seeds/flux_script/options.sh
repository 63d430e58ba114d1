#!/bin/sh
# flux: -N2 -n5 -c2 -g1 # uneven
# flux: -t 1.5h -q debug --job-name='my job' --signal=TERM@2m
# flux: --requires=ssd --dependency=afterok:f1 --begin-time=2027-01-05T08:00Z
# flux: --env=A=1 --env-remove=B -o verbose -S user.a=[1] --add-file='n=a\nb'
flux run ./app "$FLUX_JOB_TMPDIR"
