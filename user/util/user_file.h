/* Files that we write for the user, who may be running us through sudo. */
#pragma once

#include "util/error.h"

/*
 * Opens a file for writing, or returns -1. A new one belongs to the user behind sudo. An old one
 * keeps its contents until user_file_clear(), so that a run that fails to start destroys nothing.
 */
int user_file_open(const char *path, mode_t mode, struct error *err);
/* Empties a regular file, and leaves pipes and devices alone. Sets errno on failure. */
bool user_file_clear(int fd);
/*
 * Makes a directory that only that user can enter, unless it exists, and checks that we can write.
 */
bool user_directory_make(const char *path, struct error *err);
