#pragma once

#include <check.h>

/* Each unit test program defines this; main.c runs it. */
Suite *test_suite(void);
