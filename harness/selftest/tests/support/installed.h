/* An installed copy of the build. It is moved, so that no path of the installing can be relied on.
 */
#ifndef CT_TESTS_INSTALLED_H
#define CT_TESTS_INSTALLED_H

/* cmocka group fixtures. Between them the copy is in $PREFIX, and both its places under $INSTALLS.
 */
int install_and_move(void **state);
int uninstall(void **state);

#endif
