"""The job's error type, and the JSON error records that `tsgn worker` prints."""

import json

RECORD_PREFIX = '{"tsgnError":'


class JobError(Exception):
    """A failure with one of tsgn's error codes. Exit status 2 means invalid arguments or input."""

    def __init__(self, code, message, exit_status=2):
        super().__init__(message)
        self.code, self.exit_status = code, exit_status


def parse_error_record(text):
    """Returns the last error record in `text` as a JobError, or None if there is no valid record."""
    offset = text.rfind(RECORD_PREFIX)
    if offset < 0:
        return None
    try:
        record = json.JSONDecoder().raw_decode(text, offset)[0]["tsgnError"]
        return JobError(record["code"], record["message"], record["exitStatus"])
    except (ValueError, KeyError, TypeError):
        return None
