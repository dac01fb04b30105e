from numba import cuda


def try_statement(x, y, table, n):
    try:
        y[n] = 0
    except IndexError:
        pass


def with_statement(x, y, table, n):
    with cuda.defer_cleanup():
        pass


def comprehension(x, y, table, n):
    y[0] = sum([item * item for item in x])


def generator(x, y, table, n):
    yield n


def formatted_string(x, y, table, n):
    print(f"n is {n}")


def dict_display(x, y, table, n):
    seen = {n: True}


def growing_list(x, y, table, n):
    found = []
    found.append(n)


def class_definition(x, y, table, n):
    class Point:
        pass


def match_statement(x, y, table, n):
    match n:
        case 0:
            y[0] = 1


def nonlocal_variable(x, y, table, n):
    def bump():
        nonlocal n
        n += 1

    bump()


def matrix_product(x, y, table, n):
    y[0] = x @ x


def bare_raise(x, y, table, n):
    raise
