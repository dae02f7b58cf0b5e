/* <linux/kfd_ioctl.h> includes <drm/drm.h>, which Debian 12 has only under libdrm/. */
#include <libdrm/drm.h>
