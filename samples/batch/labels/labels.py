def label(name, town):
    return f"{name}\n{town.upper()}"
