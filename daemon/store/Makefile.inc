libdaemon_a_SOURCES += \
	daemon/store/batch.c daemon/store/batch.h \
	daemon/store/database.c daemon/store/database.h \
	daemon/store/job-log.c daemon/store/job-log.h \
	daemon/store/sql.c daemon/store/sql.h \
	daemon/store/store.c daemon/store/store.h
