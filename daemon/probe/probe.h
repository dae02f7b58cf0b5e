/* gpuinfod --probe: the only process that starts the runtime, and so the only one to hold a GPU. */
#pragma once

/* Prints the inventory, with the cause among its problems if the runtime gave no answer. */
_Noreturn void probe_main(void);
