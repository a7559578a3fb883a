#ifndef TADPOLE_EXPORT_H
#define TADPOLE_EXPORT_H

/* The library is built with hidden visibility; this marks the C and C++ APIs. */
#define TADPOLE_API __attribute__((visibility("default")))

#endif
