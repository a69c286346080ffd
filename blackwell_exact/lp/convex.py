from blackwell_exact.lp.solvers import installed_solver as installed_solver
