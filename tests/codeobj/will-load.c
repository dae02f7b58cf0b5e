/*
 * Asks the HSA runtime's own loader whether each GPU takes each code object named.
 * Prints a line for each file, with the loader's status on each GPU in hex: 0 if it loads.
 */
#include <fcntl.h>
#include <hsa/hsa.h>
#include <stdio.h>
#include <unistd.h>

static hsa_status_t try_agent(hsa_agent_t agent, void *reader)
{
	hsa_executable_t executable;
	hsa_device_type_t type;
	hsa_status_t status = hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);

	if (status || type != HSA_DEVICE_TYPE_GPU)
		return status;
	status = hsa_executable_create_alt(
		HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &executable);
	if (status)
		return status;
	printf(" %x", hsa_executable_load_agent_code_object(
			      executable, agent, *(hsa_code_object_reader_t *)reader, NULL, NULL));
	return hsa_executable_destroy(executable);
}

static hsa_status_t try_file(const char *path)
{
	hsa_code_object_reader_t reader;
	int fd = open(path, O_RDONLY);
	hsa_status_t status = hsa_code_object_reader_create_from_file(fd, &reader);

	if (status)
		return status;
	status = hsa_iterate_agents(try_agent, &reader);
	putchar('\n');
	hsa_code_object_reader_destroy(reader);
	close(fd);
	return status;
}

int main(int argc, char **argv)
{
	hsa_status_t status = hsa_init();

	for (int i = 1; !status && i < argc; i++)
		status = try_file(argv[i]);
	if (status)
		fprintf(stderr, "will-load: HSA status 0x%x\n", status);
	return status != HSA_STATUS_SUCCESS;
}
