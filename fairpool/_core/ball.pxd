cdef double inner_radius(double radius, Py_ssize_t count) noexcept nogil
cdef void shrink_into_ball(double *point, double radius, Py_ssize_t count) noexcept nogil
cdef double project_to_boundary(double *point, const double *softness, double radius,
                                Py_ssize_t count) noexcept nogil
cdef double step_to_boundary(const double *point, const double *step, double radius,
                             Py_ssize_t count) noexcept nogil
cdef double cut_ball_support(const double *direction, const double *normal, double limit,
                             double radius, Py_ssize_t count) noexcept nogil
