from copista._errors import CopistaError, CopistaWarning, InputError, OracleError
from copista._space.space import Space
