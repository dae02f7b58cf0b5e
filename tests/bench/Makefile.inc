check_PROGRAMS += tests/bench/round-trip
tests_bench_round_trip_SOURCES = tests/bench/round-trip.c
tests_bench_round_trip_LDADD = libclient.la $(PROTO_LIBS)
