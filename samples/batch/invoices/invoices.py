import datetime


def next_number(count):
    return f"{datetime.datetime.utcnow():%Y}-{count + 1:04}"
