import datetime


def is_overdue(due):
    return datetime.datetime.fromisoformat(due) < datetime.datetime.utcnow()
