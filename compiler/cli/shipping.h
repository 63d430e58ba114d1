/* Getting a program ready for a target: what `jsl build`, `jsl submit` and `jsl run` share. */
#ifndef JSL_CLI_SHIPPING_H
#define JSL_CLI_SHIPPING_H

#include "compiler/cli/command.h"
#include "compiler/target/target.h"

/*
 * Compiles the command's file, picks the jobs of --job, checks them for the target and shows the diagnostics.
 * For a target that runs jobs, --job brings along all that they wait for. Unless it is NULL, `later` is
 * made ready for more diagnostics, and silences the warnings that the program does.
 */
Status prepare_shipment(const Arguments *arguments, const Target *target, const TargetOptions *options,
                        Shipment *shipment, Diagnostics *later);

/* Writes the files into a new folder, or in place of an earlier bundle, whole or not at all. */
Status write_bundle(const Bundle *bundle, const char *given);

/* For `flux`, asks the instance, and gives `flux-jsl` if its scheduler is jsl's. Any other stays as it is. */
const Target *as_found_live(const Arguments *arguments, const Target *target);

#endif
