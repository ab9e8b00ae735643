DELETE FROM windows_by_end
WHERE gone AND revised < {before:DateTime64(3, 'UTC')}
