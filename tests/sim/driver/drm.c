/* The libdrm calls that the runtime makes on a render node. */
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xf86drm.h>

struct amdgpu_device {
	int fd;
	/* The content of the render node's file. */
	struct {
		char is_integrated;
		char marketing_name[256];
	} card;
};

int drmOpenRender(int minor)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/dri/renderD%d", minor);
	fd = open(path, O_RDWR | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor, amdgpu_device_handle *out)
{
	struct amdgpu_device *device = calloc(1, sizeof(*device));

	if (!device || pread(fd, &device->card, sizeof(device->card) - 1, 0) < 0) {
		free(device);
		return -EIO;
	}
	device->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	*major = 3;
	*minor = 57;
	*out = device;
	return 0;
}

int amdgpu_device_deinitialize(amdgpu_device_handle device)
{
	close(device->fd);
	free(device);
	return 0;
}

int amdgpu_device_get_fd(amdgpu_device_handle device)
{
	return device->fd;
}

const char *amdgpu_get_marketing_name(amdgpu_device_handle device)
{
	return device->card.marketing_name[0] ? device->card.marketing_name : NULL;
}

int amdgpu_query_gpu_info(amdgpu_device_handle device, struct amdgpu_gpu_info *info)
{
	*info = (struct amdgpu_gpu_info){
		.gpu_counter_freq = 100000,
		.ids_flags = device->card.is_integrated ? AMDGPU_IDS_FLAGS_FUSION : 0,
	};
	return 0;
}
