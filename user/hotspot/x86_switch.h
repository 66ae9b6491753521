/* HotSpot keeps some names nowhere but in the code of a switch statement. */
#pragma once

#include "hotspot/image.h"

/*
 * What a function of one integer returns, found by interpreting it. False if it does anything
 * more than compare, jump and load.
 */
bool switch_evaluate(const struct image *image, u64 function, u32 argument, u64 *result);
