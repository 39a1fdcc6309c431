local id = ARGV[1]

redis.call('UNLINK', turns)
redis.call('ZREM', conversations, id)
redis.call('ZREM', deadlines, id)
