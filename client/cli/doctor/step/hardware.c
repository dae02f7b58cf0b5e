/* The first two steps: is there a card, and has the driver brought it up? */
#include "client/cli/doctor/steps.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"

static json_t *name_model(const struct gpu *gpu)
{
	const char *product = json_get_text(gpu->json, "product_name");

	return json_sprintf("%s (%s)", product ? product : "AMD GPU",
			    *gpu->target.processor ? gpu->target.processor : "unknown processor");
}

static void list_models(const struct inventory *inventory, struct finding *out)
{
	json_t *counts = json_object(), *count;
	size_t partitions = 0, hidden = 0;
	const char *model;

	for (size_t i = 0; i < inventory->gpu_count; i++) {
		const struct gpu *gpu = &inventory->gpus[i];
		json_t *name = name_model(gpu);

		model = json_string_value(name);
		partitions += json_object_get(gpu->json, "partition") != NULL;
		if (gpu_is_hidden(gpu->json) ||
		    json_is(gpu->json, "unusable_reason", PROBLEM_KFD_NODE_UNREADABLE))
			hidden++;
		else if (gpu->physical == gpu->index)
			json_put(counts, model, json_integer(json_get_int(counts, model, 0) + 1));
		json_decref(name);
	}
	json_object_foreach(counts, model, count)
		finding_add(out, STATUS_OK, "%lld x %s", json_integer_value(count), model);
	if (partitions)
		finding_add(out, STATUS_OK, "%zu partitions", partitions);
	if (hidden)
		finding_add(out, STATUS_OK, "%zu that the driver does not describe here", hidden);
	json_decref(counts);
}

static bool is_card_without_driver(const json_t *problem)
{
	return json_is(problem, "code", PROBLEM_GPU_NOT_INITIALIZED) ||
	       json_is(problem, "code", PROBLEM_GPU_PASSED_THROUGH);
}

/* A driver that is not loaded is an error only if there is a card for it. */
static bool has_card_without_driver(const json_t *problems)
{
	const json_t *problem;
	size_t i;

	json_array_foreach(problems, i, problem)
		if (is_card_without_driver(problem))
			return true;
	return problem_is_error(problems_find(problems, PROBLEM_NO_DRIVER));
}

void step_card(const struct situation *situation, struct finding *out)
{
	const struct inventory *inventory = situation->inventory;
	const json_t *lost = problems_find(inventory->problems, PROBLEM_GPU_LOST);

	if (inventory->gpu_count) {
		list_models(inventory, out);
	} else if (situation->in_wsl) {
		finding_add(out, STATUS_SKIPPED, "under WSL2, only the runtime can list the GPUs");
	} else if (has_card_without_driver(inventory->problems)) {
		finding_add(out, STATUS_OK, "there is an AMD GPU on the PCI bus");
	} else if (!situation->has_view) {
		finding_add_problem(out, STATUS_UNKNOWN, json_array_get(inventory->problems, 0));
	} else if (lost) {
		finding_add_problem(out, STATUS_FAILED, lost);
		buffer_puts(&out->command, "sudo reboot");
	} else {
		finding_add(out, STATUS_FAILED,
			    "the PCI bus has no GPU for amdgpu; if there should be one, check that "
			    "it is seated and powered, or passed to this virtual machine");
		buffer_puts(&out->command, "lspci -nnk -d 1002:");
	}
}

static void add_cards_without_driver(const struct inventory *inventory, struct finding *out)
{
	const json_t *problem;
	size_t i;

	json_array_foreach(inventory->problems, i, problem) {
		const char *address = json_get_text(problem, "pci_address");

		if (!is_card_without_driver(problem))
			continue;
		finding_add_problem(out, inventory->gpu_count ? STATUS_WARNING : STATUS_FAILED,
				    problem);
		if (out->command.len)
			continue;
		if (address && json_is(problem, "code", PROBLEM_GPU_PASSED_THROUGH))
			buffer_printf(&out->command, "sudo driverctl set-override %s amdgpu",
				      address);
		else
			buffer_puts(&out->command, RELOAD_DRIVER);
	}
}

void step_driver(const struct situation *situation, struct finding *out)
{
	const struct inventory *inventory = situation->inventory;
	const json_t *driver = json_object_get(inventory->json, "driver");
	const char *version = json_get_text(driver, "version");
	const char *kernel = json_get_text(driver, "kernel");

	if (situation->in_wsl) {
		finding_add(out, STATUS_OK, "that of Windows, through WSL2");
		return;
	}
	if (problem_is_error(problems_find(inventory->problems, PROBLEM_NO_DRIVER))) {
		finding_add(out, STATUS_FAILED, "amdgpu is not loaded%s, or did not start",
			    situation->in_container ? " on the host" : "");
		buffer_puts(&out->command, "sudo modprobe amdgpu");
		return;
	}
	if (version && kernel && strcmp(version, kernel) != 0)
		finding_add(out, STATUS_OK, "amdgpu %s, on Linux %s", version, kernel);
	else if (kernel)
		finding_add(out, STATUS_OK, "the amdgpu of Linux %s", kernel);
	add_cards_without_driver(inventory, out);
	if (!out->text.len)
		finding_add(out, STATUS_UNKNOWN, "the inventory names none");
}
